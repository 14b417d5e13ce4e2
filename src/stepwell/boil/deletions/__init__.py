"""What the working tree lacks, cut into pieces."""
