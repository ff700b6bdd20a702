"""Compare graphs by sign, lag and strength, as climate models are judged against reanalysis."""
