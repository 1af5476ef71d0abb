"""Making an uploaded file into an image that every agent's model takes."""
