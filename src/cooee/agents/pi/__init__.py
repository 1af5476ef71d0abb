"""pi, through our extension and OSC 7501."""
