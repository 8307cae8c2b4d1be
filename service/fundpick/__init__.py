"""Selects Brazilian equity funds from CVM's daily quotes."""
