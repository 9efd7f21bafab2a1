"""Read the veins of a crop."""
