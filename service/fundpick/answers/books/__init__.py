"""Reviews all the clients of an adviser at once."""
