"""Find which variables drive which: `discover`, `plan` and `assemble`."""
