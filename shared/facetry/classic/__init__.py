"""The classic toolkits: the MarkLogic classifier, the LIBSVM procedure and the MEKA EM."""
