"""The API with no socket, so that a command does the same with and without a running server."""

from __future__ import annotations

import asyncio

import httpx

from gesture_server.api.access import Access
from gesture_server.api.app import create_app
from gesture_server.live.service import Service


class InProcess(httpx.BaseTransport):
    def __init__(self, service: Service) -> None:
        self._asgi = httpx.ASGITransport(create_app(service, Access()))

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return asyncio.run(self._answer(request))

    async def _answer(self, request: httpx.Request) -> httpx.Response:
        answer = await self._asgi.handle_async_request(request)
        return httpx.Response(answer.status_code, content=await answer.aread())
