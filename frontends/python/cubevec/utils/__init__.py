"""Import paths that easyasc scripts use."""
