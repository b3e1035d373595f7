group: emobench
description: EmoBench's understanding and application, in English and Chinese
task: [emobench_understanding, emobench_understanding_zh, emobench_application, emobench_application_zh]
