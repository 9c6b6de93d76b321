"""REST, WebSockets and the dashboard. The only asyncio in the product is here."""
