FROM python:3.11-slim AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/memline/bin:$PATH
RUN python -m venv /opt/memline
WORKDIR /source

# Only a model other than the default needs torch.
# PyPI's torch brings gigabytes of CUDA with it. Its own dependencies come from PyPI in the next step.
COPY constraints.txt ./
RUN pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch

# Dependencies get a layer of their own, so that a change to the code does not fetch them again.
COPY pyproject.toml ./
RUN python -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; extras = p['optional-dependencies']; print(*p['dependencies'], *(each for name in extras if name != 'dev' for each in extras[name]), sep='\n')" > requirements.txt \
    && pip install --constraint constraints.txt --requirement requirements.txt

COPY . .
RUN pip install --no-deps .


FROM python:3.11-slim

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 10001 memline && install --directory --owner memline /models
COPY --from=build /opt/memline /opt/memline
ENV PATH=/opt/memline/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    MEMLINE_HOME=/home/memline/data \
    MEMLINE_MODEL_CACHE=/models/exported \
    HF_HOME=/models/downloads

USER 10001
WORKDIR /home/memline
EXPOSE 7317
CMD ["memline", "serve", "--host", "0.0.0.0"]
