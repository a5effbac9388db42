"""The a5pr language, which this version does not have."""

raise NotImplementedError("this version of cubevec does not model a5pr; it has a2 and a3")
