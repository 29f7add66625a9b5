/** Hooks and components. They load no core, so they work with any binding's wallets. */

export { AddressQr, type AddressQrProps } from "./address-qr.js";
export type { SendState, SendStatus } from "./send-flow.js";
export type { WalletState, WalletStatus } from "./session.js";
export {
  useScanner,
  type ScanError,
  type ScanErrorCode,
  type ScanFrame,
  type Scanner,
  type ScannerOptions,
} from "./use-scanner.js";
export { useSend, type SendHandle } from "./use-send.js";
export { useWallet, type UseWalletOptions, type WalletHandle } from "./use-wallet.js";
