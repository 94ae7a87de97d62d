import pytest

from tests.scoring.settlement.timed import records
from tests.support.books import Scorer
from tests.support.recount import Recount


@pytest.fixture(params=[Scorer, Recount])
def score(request):
    """The recount must give these known answers too, so they vouch for it."""
    return lambda *events: request.param(records(*events)).report()
