"""Redis Streams: the consumer, its entries, and the trimming of streams."""
