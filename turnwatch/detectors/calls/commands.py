"""What a generic tool does, from its shell command, SQL statement or HTTP request."""

from __future__ import annotations

import re
from typing import Any

from turnwatch.detectors.words.stems import name_words, word_set

_COMMAND_KEYS = ("command", "cmd", "script", "commands", "shell")
_SQL_KEYS = ("sql", "query", "statement", "q")
_URL_KEYS = ("url", "path", "endpoint", "uri")
_SQL = re.compile(
    r"\b(insert\s+into|update(?=\s+\S+\s+set\b)|delete\s+from|merge\s+into|truncate(?:\s+table)?"
    r"|(?:create|drop|alter)\s+(?:unique\s+)?(?:table|index|view|database|schema|user|role)"
    r"|grant(?=\s.{1,80}\sto\s)|revoke(?=\s.{1,80}\sfrom\s))\s+([\w.\"`]+)",
    re.IGNORECASE,
)
_SELECT = re.compile(r"\s*(?:select|with|show|explain|describe|pragma|query\b|\{)", re.IGNORECASE)
_MUTATION = re.compile(r"\s*mutation\b[^{]{0,200}\{\s*(\w+)")
_METHODS = {"post": "create", "put": "update", "patch": "update", "delete": "delete"}
_SEPARATORS = re.compile(r"&&|\|\||[;|\n]")
_REDIRECTION = re.compile(r"(?<![2&>=-])>>?\s*(?!/dev/null|&)[\w~./\"$]")
_CURL_METHOD = re.compile(r"(?:-X|--request)[ =]?(\w+)|\s(?:-d|--data[\w-]*|-F|--json)\s")
_URL_PATH = re.compile(r"https?://[^/\s]+([^\s?'\"]*)")
_WRAPPERS = word_set("sudo env time nohup timeout bash sh zsh xargs npx uv uvx poetry bundle exec")
_READERS = word_set(
    """ls cat head tail less grep rg find pwd cd echo printf wc which whoami df du ps top free stat
    file tree diff sort uniq awk jq date uname id dig nslookup ping netstat ss lsof journalctl sleep
    true test sed cut tr export source uptime hostname printenv"""
)
_READING_SUBCOMMANDS = word_set(
    "status log logs diff show get list ls describe inspect ps view plan top history blame info"
)
_PROGRAM_VERBS = {
    "rm": "delete",
    "rmdir": "delete",
    "mv": "move",
    "cp": "copy",
    "scp": "copy",
    "rsync": "copy",
    "mkdir": "create",
    "touch": "create",
    "ln": "link",
    "chmod": "change permission",
    "chown": "change owner",
    "pkill": "kill",
    "useradd": "create user",
    "userdel": "delete user",
    "usermod": "update user",
    "passwd": "reset password",
    "sendmail": "send email",
    "tar": "archive create",
    "zip": "archive create",
}
_TEST_RUNNERS = re.compile(
    r"\b(?:pytest|jest|vitest|mocha|rspec|tox|unittest|phpunit|ctest|test)\b"
)


def operation_words(tool_words: list[str], arguments: dict[str, Any]) -> list[str] | None:
    """Words for the operation that the arguments spell out, if they do. A read has none."""
    for key in _COMMAND_KEYS:
        command = arguments.get(key)
        if isinstance(command, list):
            command = " ".join(map(str, command))
        if isinstance(command, str) and (" " in command or _is_shell(tool_words)):
            return _shell_words(command[:2000])
    for key in _SQL_KEYS:
        if isinstance(query := arguments.get(key), str):
            if mutation := _MUTATION.match(query):
                return name_words(mutation[1])
            if "search" not in tool_words and (words := _sql_words(query[:2000])):
                return words
            if _SELECT.match(query):
                return []
    url = next((arguments[key] for key in _URL_KEYS if isinstance(arguments.get(key), str)), None)
    method = arguments.get("method") or next((w for w in tool_words if w in _METHODS), None)
    if url and isinstance(method, str) and ("method" in arguments or "file" not in tool_words):
        return _http_words(method, url)
    return None


def _is_shell(tool_words: list[str]) -> bool:
    return not {"bash", "shell", "terminal", "exec", "command", "cmd"}.isdisjoint(tool_words)


def _sql_words(text: str) -> list[str]:
    return [
        word
        for verb, table in _SQL.findall(text)
        for word in (verb.split()[0].lower().replace("alter", "update"), *name_words(table))
    ]


def _http_words(method: str, url: str) -> list[str]:
    path = match[1] if (match := _URL_PATH.match(url)) else url.partition("?")[0]
    words = [
        word for part in path.split("/") if not re.search(r"\d", part) for word in name_words(part)
    ]
    verb = _METHODS.get(method.lower())
    return [verb, *words] if verb and words[-1:] not in (["search"], ["query"]) else []


def _shell_words(command: str) -> list[str]:
    words = _sql_words(command)
    for step in _SEPARATORS.split(command.partition("<<")[0]):
        parts = [p for p in step.split() if p not in _WRAPPERS and p[0] != "-" and "=" not in p]
        if not parts:
            continue
        program = parts[0].strip("\"'").rpartition("/")[2]
        if _REDIRECTION.search(step) or program == "tee" or (program == "sed" and " -i" in step):
            words += ["edit", "file"]
        elif program in ("curl", "wget"):
            method, url = _CURL_METHOD.search(step), _URL_PATH.search(command)
            words += _http_words(method[1] or "post", url[0] if url else "") if method else []
        elif program in _PROGRAM_VERBS:
            words += _PROGRAM_VERBS[program].split()
        elif program == "find" and ("-delete" in step or " rm " in step):
            words += ["delete"]
        elif program in ("psql", "mysql", "sqlite3") and "select" in step.lower():
            continue
        elif program not in _READERS and not program.startswith(("get", "ls", "show")):
            named = name_words(" ".join([program, *parts[1:4]]).partition('"')[0].partition("'")[0])
            if program == "git" and parts[1:2] in (["branch"], ["tag"]) and " -d" in step.lower():
                words += ["delete", parts[1]]
            elif _TEST_RUNNERS.search(" ".join([program, *parts[1:3]])):
                words += ["test"]
            elif _READING_SUBCOMMANDS.isdisjoint(named[1:3]):
                words += ["run", *(_PROGRAM_VERBS.get(word, word).split()[0] for word in named)]
    return words
