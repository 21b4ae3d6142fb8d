# From the project's root: docker build -f deploy/Dockerfile -t facetry:0.1.0 .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY workers workers
RUN python -m venv /opt/facetry \
    && /opt/facetry/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/facetry /opt/facetry
RUN useradd --uid 10001 --create-home facetry \
    && install -d -o facetry -m 700 /var/lib/facetry /var/cache/facetry
ENV PATH=/opt/facetry/bin:$PATH \
    FACETRY_DATA=/var/lib/facetry \
    NUMBA_CACHE_DIR=/var/cache/facetry/numba \
    MPLCONFIGDIR=/var/cache/facetry/matplotlib
USER 10001
WORKDIR /var/lib/facetry
EXPOSE 8000
ENTRYPOINT ["facetry"]
CMD ["serve", "--host", "0.0.0.0"]
