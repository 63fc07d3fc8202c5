"""What `vary` says, and the numbers that it gives each ID. No engine has a say here, so no release changes a draw."""
