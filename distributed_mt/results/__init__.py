"""What training and sampling return."""
