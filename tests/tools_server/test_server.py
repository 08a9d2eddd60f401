import pytest
from inline_snapshot import snapshot
from mcp import Client

from tests.tools_server.helpers import write

pytestmark = pytest.mark.anyio


async def listed(tools):
    async with Client(tools.server) as client:
        return (await client.list_tools()).tools


async def test_tool_names_and_arguments(tools):
    schemas = {
        tool.name: {
            "required": tool.input_schema.get("required", []),
            **{
                name: {key: value for key, value in schema.items() if key != "title"}
                for name, schema in tool.input_schema["properties"].items()
            },
        }
        for tool in await listed(tools())
    }
    assert schemas == snapshot(
        {
            "web_search": {
                "required": ["query"],
                "query": {"maxLength": 2000, "minLength": 1, "type": "string"},
                "max_results": {"default": 5, "maximum": 10, "minimum": 1, "type": "integer"},
                "time_range": {
                    "anyOf": [{"enum": ["day", "week", "month", "year"], "type": "string"}, {"type": "null"}],
                    "default": None,
                },
                "provider": {"anyOf": [{"maxLength": 40, "type": "string"}, {"type": "null"}], "default": None},
            },
            "fetch_page": {
                "required": ["url"],
                "url": {"maxLength": 4096, "minLength": 1, "type": "string"},
                "format": {"default": "markdown", "enum": ["markdown", "readable", "text", "raw"], "type": "string"},
                "max_chars": {"default": 8000, "maximum": 500000, "minimum": 1, "type": "integer"},
                "start_index": {"default": 0, "maximum": 100000000, "minimum": 0, "type": "integer"},
            },
            "search_docs": {
                "required": ["query"],
                "query": {"maxLength": 2000, "minLength": 1, "type": "string"},
                "top_k": {"default": 5, "maximum": 50, "minimum": 1, "type": "integer"},
            },
            "list_docs": {
                "required": [],
                "limit": {"default": 500, "maximum": 5000, "minimum": 1, "type": "integer"},
                "start_index": {"default": 0, "maximum": 100000000, "minimum": 0, "type": "integer"},
            },
            "read_doc": {
                "required": ["name"],
                "name": {"maxLength": 4096, "minLength": 1, "type": "string"},
                "max_chars": {"default": 20000, "maximum": 500000, "minimum": 1, "type": "integer"},
                "start_index": {"default": 0, "maximum": 100000000, "minimum": 0, "type": "integer"},
            },
            "check_claims": {
                "required": ["claims"],
                "claims": {"items": {"$ref": "#/$defs/ClaimToCheck"}, "maxItems": 50, "minItems": 1, "type": "array"},
            },
        }
    )


async def test_every_tool_is_described_read_only_and_structured(tools):
    for tool in await listed(tools()):
        assert tool.description
        assert tool.output_schema["properties"]
        assert tool.annotations.read_only_hint
        assert tool.annotations.open_world_hint == (tool.name in ("web_search", "fetch_page", "check_claims"))


async def test_without_the_web_its_tools_are_neither_listed_nor_callable(tools, closed_port):
    notes_only = tools(web=False)
    assert [tool.name for tool in await listed(notes_only)] == ["search_docs", "list_docs", "read_doc", "check_claims"]
    error = await notes_only.error("fetch_page", url=f"http://127.0.0.1:{closed_port}/")
    assert error["code"] == "INVALID_ARGUMENT"
    assert "List the tools" in error["message"]


@pytest.mark.parametrize(
    ("tool", "valid", "name", "wrong_values"),
    [
        ("web_search", {}, "query", ["", " \n", "x" * 2001, None]),
        ("web_search", {"query": "x"}, "max_results", [0, 11, "many"]),
        ("web_search", {"query": "x"}, "time_range", ["decade"]),
        ("fetch_page", {}, "url", ["", "x" * 4097, 7]),
        ("fetch_page", {"url": "x"}, "format", ["pdf"]),
        ("fetch_page", {"url": "x"}, "max_chars", [0, 500_001]),
        ("fetch_page", {"url": "x"}, "start_index", [-1, 10**30]),
        ("search_docs", {"query": "x"}, "top_k", [0, 51, 1.5]),
        ("list_docs", {}, "limit", [0, 5001]),
        ("read_doc", {}, "name", [""]),
        ("read_doc", {"name": "x"}, "max_chars", [0, 500_001]),
    ],
)
async def test_an_argument_out_of_bounds_is_named(tools, tool, valid, name, wrong_values):
    server = tools()
    for value in wrong_values:
        error = await server.error(tool, **valid, **{name: value})
        assert (error["code"], error["retryable"]) == ("INVALID_ARGUMENT", False)
        assert error["message"].startswith(f"{name}: ")
        assert len(error["message"]) < 200


async def test_a_missing_argument_is_named(tools):
    assert (await tools().error("search_docs"))["message"] == snapshot(
        "query: Field required. Correct the arguments and call again."
    )


async def test_a_failure_is_both_readable_text_and_the_envelope(tools):
    result = await tools().result("list_docs")
    assert result.is_error
    assert [part.text for part in result.content] == snapshot(
        ["NOTES_NOT_CONFIGURED: No notes folder is set. Pass --notes DIR or set RESEARCH_NOTES."]
    )
    assert result.structured_content == snapshot(
        {
            "error": {
                "schema_version": "1",
                "code": "NOTES_NOT_CONFIGURED",
                "category": "configuration",
                "message": "No notes folder is set. Pass --notes DIR or set RESEARCH_NOTES.",
                "retryable": False,
                "details": {},
            }
        }
    )


async def test_a_crash_reveals_nothing_and_the_server_goes_on(tools, tmp_path, monkeypatch, caplog):
    async def crash(*arguments):
        raise RuntimeError("hunter2 in /srv/private")

    server = tools(notes=(write(tmp_path, {"a.md": "Alpha."}),))
    monkeypatch.setattr(server.services.notes, "search", crash)
    result = await server.result("search_docs", query="alpha")
    assert result.structured_content == snapshot(
        {
            "error": {
                "schema_version": "1",
                "code": "INTERNAL_ERROR",
                "category": "internal",
                "message": "search_docs failed unexpectedly. Try again, and report it if it goes on.",
                "retryable": False,
                "details": {},
            }
        }
    )
    assert not any(word in result.model_dump_json() for word in ("hunter2", "/srv", "RuntimeError", "Traceback"))
    assert "hunter2" in caplog.text
    assert (await server.call("list_docs"))["total"] == 1
