task: tombench_emotion_zh
description: ToMBench's theory of mind about emotion, in Chinese; the prompt's wording is ours
include: tombench_emotion.yaml
corpus_kwargs: {language: zh}
