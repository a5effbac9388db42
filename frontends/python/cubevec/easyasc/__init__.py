"""The easyasc language. Scripts import it as cubevec.a2, a3, a5 or a5pr.

The names:      _language, _language_a2, _language_a5, and _missing for those that it lacks
Every chip:     _constants, _scalars, _flow, _tensors, _transfers, _sync, _decorators, _debug
a2's vectors:   _vector, _expressions
a5's:           _registers, _micro, _bridges
Tracing:        _trace, _rewrite, _assigned, _carried
Running:        _launch, _arrays, _devices
"""
