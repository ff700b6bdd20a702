"""The two-phase majority vote of Guo, Ofonedu and Wang (2020)."""
