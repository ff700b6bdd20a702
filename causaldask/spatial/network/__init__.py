"""Find the local flow and the teleconnections of whole fields: `network`."""
