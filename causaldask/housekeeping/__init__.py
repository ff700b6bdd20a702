"""List and prune a run store: `store`."""
