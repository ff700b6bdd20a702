"""Every option, defined once for Python and the command line. Nothing here imports a large library."""
