from nwbtui._api import add as add
from nwbtui._api import convert as convert
from nwbtui._api import pack as pack
from nwbtui._api import restore as restore
from nwbtui._api import scan as scan
from nwbtui._api import validate as validate
from nwbtui._api import verify as verify
from nwbtui.core.errors import NwbtuiError as NwbtuiError
from nwbtui.core.public_json import Dataset as Dataset
from nwbtui.core.public_json import Failure as Failure
from nwbtui.core.public_json import Issue as Issue
from nwbtui.core.public_json import NotConverted as NotConverted
from nwbtui.core.public_json import Offer as Offer
from nwbtui.core.public_json import Packed as Packed
from nwbtui.core.public_json import Question as Question
from nwbtui.core.public_json import Receipt as Receipt
from nwbtui.core.public_json import ReceiptEntry as ReceiptEntry
from nwbtui.core.public_json import Report as Report
from nwbtui.core.public_json import Restored as Restored
from nwbtui.core.public_json import Result as Result
from nwbtui.core.public_json import Value as Value
from nwbtui.core.public_json import Verification as Verification
from nwbtui.core.public_json import Waiver as Waiver

__version__: str
