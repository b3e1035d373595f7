task: emobench_application_zh
description: EmoBench's application in Chinese
include: emobench_application.yaml
corpus_kwargs: {part: EA, language: zh}
