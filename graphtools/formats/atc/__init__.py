"""Files for ATC, CANN's compiler. The rules follow GE's source; none of this has been run on CANN."""

from graphtools.formats.atc.files import atc_findings, save_for_atc
from graphtools.formats.atc.files import for_atc as for_atc
from graphtools.formats.atc.singleop import save_single_op
from graphtools.formats.atc.singleop import single_op as single_op

__all__ = ["atc_findings", "save_for_atc", "save_single_op"]
