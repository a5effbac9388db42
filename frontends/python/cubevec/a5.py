"""The a5 language, which this version does not have."""

raise NotImplementedError("this version of cubevec does not model a5; it has a2 and a3")
