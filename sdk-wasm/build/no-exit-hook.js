// Takes the place of `when-exit`, through which `atomically` would catch the app's signals and raise them
// again. A draft that an exit leaves behind is removed by the next wallet to open the file.

export default function whenExit() {}
