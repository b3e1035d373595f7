task: emobench_understanding_zh
description: EmoBench's understanding in Chinese
include: emobench_understanding.yaml
corpus_kwargs: {part: EU, language: zh}
