"""What became of the facts that a change removed, and putting the lost ones back."""
