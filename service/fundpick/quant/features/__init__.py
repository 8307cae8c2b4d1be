"""The numbers that describe a fund on a day."""
