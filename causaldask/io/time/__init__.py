"""Calendars, time stamps, and the regular grid that they lie on."""
