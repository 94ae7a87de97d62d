import json

import pytest

from scorer.errors import ScorerError
from scorer.service.libpq import for_asyncpg
from scorer.service.postgres import connected
from tests.service.sources.tables import execute
from tests.support.tools import run_async
from tests.support.workers import run_scorer


def setting(url, name):
    async def show():
        async with connected(url) as connection:
            return await connection.fetchval(f"SHOW {name}")

    return run_async(show())


@pytest.mark.parametrize(
    ("query", "name", "value"),
    [
        (
            "connect_timeout=5&keepalives=1&keepalives_idle=30&tcp_user_timeout=9",
            "application_name",
            "scorer",
        ),
        (
            "channel_binding=prefer&gssencmode=disable&sslcompression=0&sslsni=1&",
            "application_name",
            "scorer",
        ),
        (
            "connect_timeout=0&application_name=a+b%20c&fallback_application_name=d",
            "application_name",
            "a+b c",
        ),
        ("options=-c%20search_path%3Dfootball&target_session_attrs=read-write", "search_path", "football"),
        ("client_encoding=LATIN1&load_balance_hosts=random", "client_encoding", "UTF8"),
    ],
)
def test_libpq_parameters_work(postgres, caplog, query, name, value):
    assert setting(f"{postgres.url('postgres')}?{query}", name) == value
    assert not caplog.text


def test_hostaddr_is_where_to_connect(postgres):
    url = postgres.url("postgres").replace("127.0.0.1", "localhost")

    assert for_asyncpg(f"{url}?hostaddr=127.0.0.1")[0].count("localhost") == 0
    assert setting(f"{url}?hostaddr=127.0.0.1", "port") == str(postgres.port)


def test_channel_binding_that_is_required_never_goes_without_tls_or_a_word(postgres, caplog):
    with pytest.raises(ScorerError, match="rejected SSL"):
        setting(f"{postgres.url('postgres')}?channel_binding=require", "port")

    assert "channel_binding is not enforced" in caplog.text


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("gssencmode=require", "not supported"),
        ("connect_timeout=soon", "can't be read"),
        ("sslmod=x", "sslmod"),
    ],
)
def test_a_parameter_that_cannot_be_honoured_is_refused(postgres, query, says):
    with pytest.raises(ScorerError, match=says):
        setting(f"{postgres.url('postgres')}?{query}", "port")


def test_a_second_audit_works_through_a_pooler_in_transaction_mode(postgres):
    table = "CREATE TABLE picks AS SELECT 1 AS match_id, 'a' AS model, 'home' AS label, 'draw' AS outcome"
    with postgres.pooled(execute(postgres.new_database(), table)) as url:
        audits = [
            json.loads(run_scorer("audit", url, "--table", "picks", "--format", "json")) for _ in range(2)
        ]

    assert [audit["accounting"]["scored"] for audit in audits] == [1, 1]
