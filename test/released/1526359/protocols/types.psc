type Priority = "low" | "high"
type Task = { title: string, priority?: Priority, parts: Task[] }
type Sample = {
  text: string, flag: bool, real: float, whole: int, natural: int(0..), small: int(-5..5), raw: bytes, any: json,
  task: Task, grid: int[][], nothing: {}[],
  a?: int, b?: int, c?: int, d?: int, e?: int, f?: int, g?: int, h?: int, i?: int,
}

message show(sample: Sample)
