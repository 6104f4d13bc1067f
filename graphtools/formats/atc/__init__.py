"""Files for ATC, CANN's compiler. The rules follow GE's source; none of this has been run on CANN."""

from graphtools.formats.atc.files import AtcFile, atc_findings, for_atc, save_for_atc
from graphtools.formats.atc.singleop import SingleOp, save_single_op, single_op

__all__ = ["AtcFile", "SingleOp", "atc_findings", "for_atc", "save_for_atc", "save_single_op", "single_op"]
