"""Runs a script unchanged, with cubevec in place of easyasc and torch_npu."""
