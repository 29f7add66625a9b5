declare module "*.wasm" {
  const asset: number | string;
  export default asset;
}
