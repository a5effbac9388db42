"""`cubevec run` puts this folder on the path, so that `import easyasc` gives cubevec."""

import sys

import cubevec
from cubevec._stand_in import alias

alias.install(over_real=True)
sys.modules[__name__] = cubevec
