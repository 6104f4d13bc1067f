"""Files between the browser and the server: uploads come in through `inbox`, downloads leave through `outbox`."""
