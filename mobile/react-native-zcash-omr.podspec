require "json"

package = JSON.parse(File.read(File.join(__dir__, "package.json")))
framework = "libs/ZcashOmrCore.xcframework"

unless File.directory?(File.join(__dir__, framework))
  raise "#{package["name"]} was packed without #{framework}: run `npm run build:mobile` on macOS"
end

Pod::Spec.new do |s|
  s.name = package["name"]
  s.version = package["version"]
  s.summary = package["description"]
  s.license = { :type => package["license"] }
  s.authors = "The zcash-omr developers"
  # CocoaPods requires these two, but autolinking installs the pod from its path.
  s.homepage = "https://www.npmjs.com/package/#{package["name"]}"
  s.source = { :path => "." }
  s.platforms = { :ios => min_ios_version_supported }

  s.source_files = "ios/*.mm", "cpp/*.{h,cpp}", "generated/cpp/*.{h,hpp,cpp}"
  s.private_header_files = "cpp/*.h", "generated/cpp/*.{h,hpp}"
  # A dynamic framework, which CocoaPods embeds and signs. Rust's symbols stay inside it.
  s.vendored_frameworks = framework

  install_modules_dependencies(s)
end
