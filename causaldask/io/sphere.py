"""Geometry on the unit sphere. Angles are in degrees."""

from __future__ import annotations

import numpy as np


def _points(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    north, east = np.radians(latitude), np.radians(longitude)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)


def unrotated(
    latitude: np.ndarray, longitude: np.ndarray, pole_latitude: float, pole_longitude: float
) -> tuple[np.ndarray, np.ndarray]:
    """The true places of cells on a grid whose north pole has been moved (CF appendix F)."""
    x, y, z = np.moveaxis(_points(latitude, longitude), -1, 0)
    sine, cosine = np.sin(np.radians(pole_latitude)), np.cos(np.radians(pole_latitude))
    x, z = sine * x - cosine * z, cosine * x + sine * z
    east = np.degrees(np.arctan2(y, x)) + pole_longitude
    return np.degrees(np.arcsin(np.clip(z, -1, 1))), east % 360 - 180


def box_areas(latitudes: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
    """By latitude and longitude, from the two edges of each."""
    heights = np.abs(np.diff(np.sin(np.radians(np.clip(latitudes, -90, 90)))))
    widths = np.abs(np.diff(longitudes))[:, 0]
    return heights * np.radians(np.where((widths > 180) & (widths < 360), 360 - widths, widths))


def polygon_areas(latitudes: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
    """From corners along the last axis, as a fan of spherical triangles. Spare corners repeat or are NaN."""
    first, area = _points(latitudes[..., 0], longitudes[..., 0]), np.zeros(latitudes.shape[:-1])
    for corner in range(2, latitudes.shape[-1]):
        b, c = (_points(latitudes[..., at], longitudes[..., at]) for at in (corner - 1, corner))
        volume = np.abs(np.vecdot(first, np.cross(b, c)))
        area += np.nan_to_num(2 * np.arctan2(volume, 1 + np.vecdot(first, b + c) + np.vecdot(b, c)))
    return area


def regular_areas(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """By latitude and longitude, from the centres along each."""
    sides = np.array([-0.5, 0.5])
    areas = box_areas(*(axis[:, None] + _widths(axis)[:, None] * sides for axis in (latitude, longitude)))
    if np.isclose(abs(longitude[-1] - longitude[0]), 360):
        areas[:, [0, -1]] /= 2  # the same meridian, repeated to close the circle
    return areas


def ring_areas(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray | None:
    """For a list of cells on rings of latitude: a reduced Gaussian grid, or the land of a regular one."""
    rings, ring = np.unique(latitude, return_inverse=True)
    if 3 * len(rings) > len(latitude) or np.isnan(rings).any():
        return None
    order = np.lexsort((longitude, ring))
    steps, widths = np.diff(longitude[order]), np.full(len(rings), np.inf)
    neighbours = (np.diff(ring[order]) == 0) & (steps > 0)
    np.minimum.at(widths, ring[order][1:][neighbours], steps[neighbours])
    widths[np.isinf(widths)] = min(widths.min(), 360)
    return (regular_areas(rings, np.zeros(1))[:, 0] * widths)[ring]


def _widths(centres: np.ndarray) -> np.ndarray:
    """The jump where a regional grid was cut across the seam is no cell's width."""
    if len(centres) < 2:
        return np.full(len(centres), 0.1)
    steps = np.abs((np.diff(centres) + 180) % 360 - 180)
    before, after = np.append(steps[0], steps), np.append(steps, steps[-1])
    narrow, wide = np.minimum(before, after), np.maximum(before, after)
    return np.where(wide > 3 * narrow, narrow, (before + after) / 2)


def curvilinear_areas(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """From the steps to each cell's neighbours. Beside a blank, the step on the other side serves."""
    if min(latitude.shape) < 2:
        return np.nan_to_num(np.cos(np.radians(latitude)))
    points, sides = _points(latitude, longitude), []
    for axis in (0, 1):
        before, after = np.diff(points, axis=axis, prepend=np.nan), np.diff(points, axis=axis, append=np.nan)
        sides.append(
            (np.where(np.isnan(before), after, before) + np.where(np.isnan(after), before, after)) / 2
        )
    area = np.linalg.norm(np.cross(*sides), axis=-1)
    alone = np.isnan(area) & ~np.isnan(points[..., 0])
    return np.nan_to_num(np.where(alone, np.nanmedian(area), area))
