"""How far apart two samples are: the MMD, its generalisations and mean embeddings."""
