"""Find the hand in a frame, and cut out its back."""
