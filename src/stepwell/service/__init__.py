"""What a user can do. Front ends import this package alone."""
