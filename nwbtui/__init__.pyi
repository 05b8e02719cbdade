from nwbtui._api import convert as convert
from nwbtui._api import scan as scan
from nwbtui._api import validate as validate
from nwbtui._api import verify as verify
from nwbtui.core.errors import NwbtuiError as NwbtuiError
from nwbtui.core.shapes import Dataset as Dataset
from nwbtui.core.shapes import Failure as Failure
from nwbtui.core.shapes import Issue as Issue
from nwbtui.core.shapes import NotConverted as NotConverted
from nwbtui.core.shapes import Offer as Offer
from nwbtui.core.shapes import Question as Question
from nwbtui.core.shapes import Receipt as Receipt
from nwbtui.core.shapes import ReceiptEntry as ReceiptEntry
from nwbtui.core.shapes import Report as Report
from nwbtui.core.shapes import Result as Result
from nwbtui.core.shapes import Value as Value
from nwbtui.core.shapes import Verification as Verification
from nwbtui.core.shapes import Waiver as Waiver

__version__: str
