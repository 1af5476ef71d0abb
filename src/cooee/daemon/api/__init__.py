"""How calls arrive: the sockets, JSON-RPC, the web gateway and the table of methods."""
