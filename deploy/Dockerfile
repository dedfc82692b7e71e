# From the repository's root: docker build -f deploy/Dockerfile -t turnwatch .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY turnwatch turnwatch
RUN python -m venv /opt/turnwatch && /opt/turnwatch/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 turnwatch && install -d -o turnwatch -g turnwatch /data
COPY --from=build /opt/turnwatch /opt/turnwatch
ENV PATH=/opt/turnwatch/bin:$PATH TURNWATCH_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
EXPOSE 8787 9464
ENTRYPOINT ["turnwatch"]
CMD ["serve", "--host", "0.0.0.0"]
