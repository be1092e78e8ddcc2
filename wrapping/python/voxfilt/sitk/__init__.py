"""SimpleITK, with Voxfilt's filters in place of its own: `import voxfilt.sitk as sitk`.

Every name that is not replaced is SimpleITK's own object.
"""

import typing as _typing

# mypy keeps a name's first definition, and Python its last.
if _typing.TYPE_CHECKING:
    from ._classes import *  # noqa: F403
    from ._functions import *  # noqa: F403
    from ._gaussian_classes import *  # noqa: F403
    from ._gaussian_functions import *  # noqa: F403
    from ._rank_classes import *  # noqa: F403
    from ._rank_functions import *  # noqa: F403

import SimpleITK as _stock
from SimpleITK import *  # noqa: F403

from ._classes import *  # noqa: F403
from ._functions import *  # noqa: F403
from ._gaussian_classes import *  # noqa: F403
from ._gaussian_functions import *  # noqa: F403
from ._rank_classes import *  # noqa: F403
from ._rank_functions import *  # noqa: F403


def __getattr__(name: str) -> object:
    """For those that a star leaves out, such as __version__."""
    return getattr(_stock, name)
