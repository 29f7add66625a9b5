/**
 * Three hooks and a component for a wallet's screens: {@link useWallet} keeps a wallet in sync,
 * {@link useSend} takes a payment from review to receipt, {@link useScanner} reads a payment request
 * from a camera, and {@link AddressQr} shows an address.
 *
 * This entry point needs `react-native-svg`. It loads no core, so it also works in a web build, with
 * the wallets of `zcash-omr`.
 *
 * @module react-native-zcash-omr/react
 */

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
